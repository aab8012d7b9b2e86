import type { ReactNode } from 'react';
import type { ShownImage } from '../../../src/builtin/tool';

/** An image from a tool, with the points that were acted on. */
export function Picture({ image, title }: { image: ShownImage; title: string }): ReactNode {
  const { mimeType, data, marks = [] } = image;
  const places = marks.map(({ x, y }) => ({ x: `${(x * 100).toFixed(1)}%`, y: `${(y * 100).toFixed(1)}%` }));
  const [from, to] = places;
  const label = `Acted ${places.map(({ x, y }) => `at ${x} from the left and ${y} from the top`).join(', then ')}`;
  return (
    <div className="picture">
      <img src={`data:${mimeType};base64,${data}`} alt={`Image from ${title}`} />
      {from && (
        <svg className="picture-marks" role="img" aria-label={label}>
          {to && <line x1={from.x} y1={from.y} x2={to.x} y2={to.y} />}
          {places.map(({ x, y }, index) => (
            <g key={index}>
              <circle cx={x} cy={y} r={9} />
              <circle className="centre" cx={x} cy={y} r={1} />
            </g>
          ))}
        </svg>
      )}
    </div>
  );
}
