"""The boxes of all looks, gathered into one track for each possible object."""
