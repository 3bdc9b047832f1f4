"""The checks of `nav-wam doctor`."""
