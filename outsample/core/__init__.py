"""What every other package uses: errors, arrays, limits, text and findings."""
