"""Find events in text and predict what happens next. Importing this registers every model and pipeline."""
