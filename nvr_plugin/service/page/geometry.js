// Distances and areas, for points in pixels.

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export const edgesOf = (points) => points.map((point, n) => [point, points[(n + 1) % points.length]]);

export function distanceToEdge(point, [a, b]) {
  const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
  const along = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.min(1, Math.max(0, along));
  return distance(point, [a[0] + share * dx, a[1] + share * dy]);
}

export const area = (points) => Math.abs(edgesOf(points).reduce((sum, [a, b]) => sum + a[0] * b[1] - a[1] * b[0], 0)) / 2;

export function contains(points, [x, y]) {
  const crossed = edgesOf(points).filter(([a, b]) => a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) * (b[0] - a[0])) / (b[1] - a[1]));
  return crossed.length % 2 === 1;
}

// The index of the least of `values`, or -1 if none is under `limit`.
export function least(values, limit = Infinity) {
  const value = Math.min(...values);
  return value < limit ? values.indexOf(value) : -1;
}
