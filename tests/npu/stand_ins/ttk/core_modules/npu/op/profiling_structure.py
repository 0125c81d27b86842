"""What a launch's outputs and workspace start as, by the file of this name."""


class RTSProfilingParam:
    def __init__(self, name, inputs, outputs, workspaces):
        """An output that is a number is that input."""
        self.testcase_name, self.flatten_input_arrays, self.workspace_arrays = name, inputs, workspaces
        self.flatten_output_arrays = tuple(inputs[it] if isinstance(it, int) else it for it in outputs)

    def prepare(self, forced, initial_value):
        """`--clear-atomic` spares neither an absent output nor an input, and yields to what the binary declares."""
        self._init_outputs()
        if initial_value is not None:
            self.flatten_output_arrays[0].fill(initial_value)
        elif forced:
            for array in (*self.flatten_output_arrays, *self.workspace_arrays):
                array.fill(0)

    def _init_outputs(self):
        for array in self.flatten_output_arrays:
            if array is not None and array not in self.flatten_input_arrays:
                array.fill(array.one)
