"""What every layer uses: errors, files, arrays, compiled kernels, progress and the machine."""
