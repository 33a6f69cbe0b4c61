"""The detectors, behind one interface and one registry."""
