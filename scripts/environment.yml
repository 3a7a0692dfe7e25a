# Current libraries from conda-forge, for systems other than Debian 12. See docs/install.md.
channels: [conda-forge]
dependencies: [
  cxx-compiler, cmake, ninja, pkg-config, imgui, graphviz, libprotobuf, eigen, pybind11, fmt, cli11, nlohmann_json, cairo,
  pango, glib, libpng, re2, libzip, snappy, utfcpp, glfw, libgl-devel, fontconfig, freetype, expat, zlib, xorg-xorgproto,
  libarchive, hdf5, flatbuffers, leveldb, mimalloc, python, numpy, h5py, protobuf, pip, scikit-build-core,
  doctest, pytest, python-graphviz, poppler,
]
