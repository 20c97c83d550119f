{# Synapses without delay need no queue. Those of a cell are `_starts[cell]` to `_starts[cell + 1]` in `_order`,
   unless they are in order already. #}
{% extends 'common_group.pyx' %}

{% block maincode %}
    {% set _source = get_array_name(pathway.synapse_sources) ~ '[_idx]' %}
    cdef size_t _spike, _cell, _rank
    if _spikes[_cells] == 0:
        return 0
    _vectorisation_idx = 1
    {{ scalar_code | autoindent }}

    for _spike in range(<size_t> _spikes[_cells]):
        _cell = _spikes[_spike]
        for _rank in range(<size_t> _starts[_cell], <size_t> _starts[_cell + 1]):
            _idx = <size_t> _order[_rank] if _reordered else _rank
            _vectorisation_idx = _idx
            {{ vector_code | replace(_source, '_cell') | autoindent }}
{% endblock %}
