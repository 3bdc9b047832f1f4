"""UniNav's world-action model: one flow for waypoints, camera poses and future frames."""
