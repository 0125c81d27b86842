# The toolkit's set_env.sh, with the variables of cann-container-image:cann/.
ASCEND_HOME_PATH=$(cd "$(dirname "${BASH_SOURCE[0]}")/latest" && pwd)
export ASCEND_HOME_PATH ASCEND_OPP_PATH=$ASCEND_HOME_PATH/opp STAND_IN_ROOT=${ASCEND_HOME_PATH%/usr/local/Ascend/*}
export PATH=$ASCEND_HOME_PATH/bin:$PATH LD_LIBRARY_PATH=$ASCEND_HOME_PATH/lib64:$LD_LIBRARY_PATH
