#!/bin/bash
# Builds the operators into a package in build_out/, with the options of CANN's operator repositories:
#   bash build.sh --pkg --soc=ascend910b [--ops=scaled_add,row_sum] [--vendor_name=examples] [-j8]
set -euo pipefail
cd "$(dirname "$0")"

soc=ascend910b ops='' vendor=examples jobs=-j8
for option; do
  case $option in
    --pkg) ;;
    --soc=*) soc=${option#*=} ;;
    --ops=*) ops=${option#*=} ;;
    --vendor_name=*) vendor=${option#*=} ;;
    -j[1-9]*) jobs=$option ;;
    *) echo "build.sh: unknown option $option" >&2 && exit 2 ;;
  esac
done
: "${ASCEND_HOME_PATH:?is not set. Source set_env.sh of the CANN toolkit first.}"

rm -rf build_out
cmake -S . -B build_out "-DASCEND_COMPUTE_UNIT=$soc" "-DASCEND_CANN_PACKAGE_PATH=$ASCEND_HOME_PATH" \
  "-DOPERATORS=${ops//,/;}" "-DVENDOR=$vendor"
cmake --build build_out --target binary "$jobs"
cmake --build build_out --target package "$jobs"
