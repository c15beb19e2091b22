<script>let { data } = $props();</script>
<p>{data.teas.length} teas</p>
