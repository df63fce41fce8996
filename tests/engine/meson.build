foreach name : ['window', 'ready_queues', 'progress']
    test(name.replace('_', ' '),
         executable('test_' + name, 'test_@0@.c'.format(name), build_by_default: false,
                    dependencies: [test_support_dep, core_dep, cmocka]),
         suite: ['unit', 'engine'])
endforeach
