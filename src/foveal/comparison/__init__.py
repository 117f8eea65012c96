"""foveal beside one pass and plain tile-and-merge, on the same images and detector."""
