// `check --fix`.
#ifndef FB_DRIVER_CHECK_FIX_H
#define FB_DRIVER_CHECK_FIX_H

#include "driver/check/report.h"

// Repairs what it can in these files, and changes no other. Says what it did, and leaves the errors that remain for a
// check to report.
void fix_files(CheckReport *report, Strings paths, FbClass required);

#endif
