"""Reading C++ and CMake as text, with no compiler."""
