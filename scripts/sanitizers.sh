# Builds with Clang's sanitizers. To be sourced, from the top of the checkout.

source scripts/packages.sh
install_missing "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" clang libclang-rt-dev llvm lld

# Usage: build_sanitized FOLDER FLAGS [TARGET...]
build_sanitized() {
  local folder=$1 flags="$2 -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all"
  shift 2
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING -DTRACESCOPE_TESTS=ON -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags" -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld >&2
  cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}" >&2
}

# The vptr check needs a runtime that Python cannot preload. The library's assertions check indices into spans.
build_with_asan() {
  build_sanitized build-asan "-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function -D_GLIBCXX_ASSERTIONS" "$@"
}

export UBSAN_OPTIONS=print_stacktrace=1
