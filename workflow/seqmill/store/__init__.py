"""The data that passes between the stages, and the formats in which results store it."""
