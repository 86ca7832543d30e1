"""Following a system with no controller: feeds of samples, and the table of estimates and forecasts."""
