"""Every key of the config, with its type, its limits and the one home of its default.

A class for a source, a tokenizer type or an export also names the module that implements it, and
says what that costs in memory. So checking a config and sizing its jobs loads none of them.
"""
