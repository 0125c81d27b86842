"""The back end that runs operators on the CPU model of Ascend C."""
