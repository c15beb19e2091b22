<template><p>{{ teas.length }} teas</p></template>
<script>
import { teas } from "../teas.js";
export default { asyncData: () => ({ teas }) };
</script>
