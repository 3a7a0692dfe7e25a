#pragma once

#include "formats/support/file_watcher.h"
