from staticlookup._search.ivf import read_index as read_index
