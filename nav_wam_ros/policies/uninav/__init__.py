"""UniNav: drive to where a photo was taken."""
