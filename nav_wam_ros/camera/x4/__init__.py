"""The Insta360 X4, over USB."""
