"""The one path from landmark files to aligned specimens, for every study of shape."""
