"""A 16-bit Harvard processor with a multiply-accumulate unit, after Wenger and Hutter."""
