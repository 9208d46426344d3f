# TEMPORARY
from staticlookup._store.read import StoredTable

verify = StoredTable.verify
