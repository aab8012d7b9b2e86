/** "1,200,000", for a count. `toLocaleString` would load 5 MB of locale data, which the process then keeps. */
export function withCommas(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(?:\d{3})+$)/g, ',');
}
