"""The paper's claims, put to both agents on the same worlds and protocols."""
