"""Files: tables, saved models and LVQ_PAK data."""
