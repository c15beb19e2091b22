// This version of Nuxt fails to store the payload of "/", so the page is /shop.
export default { nitro: { prerender: { routes: ["/shop"], ignore: [/^\/$/] } } };
