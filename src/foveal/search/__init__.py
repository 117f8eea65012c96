"""Search under occlusion: `flatland` (Karasev, Chiuso and Soatto 2012) and `building` maps."""
