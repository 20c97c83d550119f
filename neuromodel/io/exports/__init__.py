"""A run in the forms that other programs read: NWB, plain tables and binned counts."""
