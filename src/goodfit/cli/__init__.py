"""Arguments in, one library call, page out."""
