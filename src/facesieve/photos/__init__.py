"""Photos as people have them: files, arrays, folders, lists, research data sets and video."""
