"""What `import edgelark` does before anything is used."""
