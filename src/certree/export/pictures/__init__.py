"""Trees and charts as shapes, and shapes as SVG or in matplotlib; trees as DOT."""
