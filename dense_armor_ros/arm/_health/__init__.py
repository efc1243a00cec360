"""Whether the arm and its model are still sound: wear, and the watchdog."""
