"""Windows Python under Wine, to run the tests on."""
