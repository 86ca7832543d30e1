"""The results for people, each in one offline page."""
