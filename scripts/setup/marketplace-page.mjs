const FOR_A_CHECKOUT = /<!-- checkout -->[^]*?<!-- \/checkout -->\n*/g;
const LOCAL_LINK = /(!?)\[([^\]]*)\]\((?!https:|#)([^)]*)\)/g;

/**
 * The README as an extension's page. VS Code and the Marketplace show only images that are served over HTTPS, never those
 * in a .vsix. So without `baseUrl` the images are left out, and links become plain text.
 */
export function marketplacePage(readme, baseUrl) {
  return readme.replace(FOR_A_CHECKOUT, '').replace(LOCAL_LINK, (_link, image, text, target) => {
    if (baseUrl) return `${image}[${text}](${new URL(target, baseUrl.replace(/\/?$/, '/'))})`;
    return image ? '' : text;
  });
}
