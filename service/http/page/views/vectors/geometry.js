const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
const mean = (values) => values.reduce((sum, x) => sum + x, 0) / values.length;

function unit(vector) {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((x) => x / length);
}

export function cosines(vectors) {
  const units = vectors.map(unit);
  return units.map((a) => units.map((b) => dot(a, b)));
}

// The two principal components, by power iteration on the centred cosines.
export function flattened(matrix) {
  const means = matrix.map(mean);
  let rest = matrix.map((row, i) => row.map((x, j) => x - means[i] - means[j] + mean(means)));
  const axes = [1, 2].map((seed) => {
    let axis = matrix.map((_, i) => Math.cos(seed * (i + 1) ** 2));
    for (let step = 0; step < 200; step++) axis = unit(rest.map((row) => dot(row, axis)));
    const variance = Math.max(
      dot(
        axis,
        rest.map((row) => dot(row, axis)),
      ),
      0,
    );
    rest = rest.map((row, i) => row.map((x, j) => x - variance * axis[i] * axis[j]));
    // The first point is kept on one side, so that the map does not flip between layers.
    return axis.map((x) => x * Math.sqrt(variance) * (axis[0] > 0 ? -1 : 1));
  });
  return matrix.map((_, i) => [axes[0][i], axes[1][i]]);
}
