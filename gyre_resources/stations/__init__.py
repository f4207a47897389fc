"""A site's feeds: station files, other programs' databases and the polled archive."""
