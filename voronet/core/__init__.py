"""The frozen data types, what "exact" means, and the checks of what users pass in."""
