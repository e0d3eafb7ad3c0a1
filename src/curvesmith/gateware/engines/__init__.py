"""Engines: units, storage and a sequencer, each with its encoder."""
