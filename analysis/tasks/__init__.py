"""The clinical tasks. ``table`` lists their measures, and ``pooling.pool`` joins their blocks."""
