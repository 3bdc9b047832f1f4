"""UniTrackPLA: follow the person whom the words describe."""
