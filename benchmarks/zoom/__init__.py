"""The default search, with the zoom retina: its accuracy, and its shipped model."""
