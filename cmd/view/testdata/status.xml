<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="reaper" tests="5" failures="3" errors="0" skipped="0">
    <testcase classname="reaper" name="the check is complete"></testcase>
    <testcase classname="reaper.shared" name="k8s">
      <failure message="1 duplicate, 1 ghost; 1 resource to delete"><![CDATA[model 17c13299-0e8e-8523-ccd4-03287b6ae761
duplicate, machine 0, instance 0ec2ba49-a5c9-92ed-d379-a81dcc7c0bfd: Juju uses another instance
ghost, machine 1: Juju says started, but its instance is gone
instance juju-k8s-0 (0ec2ba49-a5c9-92ed-d379-a81dcc7c0bfd): Juju uses another instance]]></failure>
    </testcase>
    <testcase classname="reaper.shared" name="zaza-91c2">
      <failure message="12 resources to delete"><![CDATA[model 1defaede-03ea-334d-fb59-6f156758bcdb
instance juju-58bcdb-zaza-91c2-0 (087a31f7-b9dc-2d8a-e69c-886fbf4983d0): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-1 (9b163707-c96c-c0a9-1e2d-6ac66fcb4c88): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-2 (76b30646-9a8c-dd04-dbd5-d42d67bc9818): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-3 (2cf70dbf-ccd7-8d45-37bf-d35f4835bbc5): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-4 (3385e335-42b7-6088-feb3-61803b868bfb): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-5 (f69c1f03-5c04-ea8c-4bbf-0b19891053b9): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-6 (dd5ad415-31d0-11b6-1297-c6c4783a50b5): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-7 (c3b7abf6-ef43-eaaf-319e-20d637193016): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-8 (9e0aa7d6-6a15-307d-6c84-d65e19b31521): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-9 (0f6dbde6-79b0-534c-c268-4d96cc873dda): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-10 (9c7d552e-1d66-11c3-a604-e09a3d518d39): the model is gone from Juju
instance juju-58bcdb-zaza-91c2-11 (e80b93ea-3dab-7a64-3162-ed0e57245327): the model is gone from Juju]]></failure>
    </testcase>
    <testcase classname="reaper.shared" name="old-ci"></testcase>
    <testcase classname="reaper.shared" name="17d72fdf-1868-464a-de4f-11f794ecd73b">
      <failure message="1 orphan younger than --older-than"><![CDATA[model 17d72fdf-1868-464a-de4f-11f794ecd73b
group juju-group (c9905e85-1984-aee1-d01c-6d6289c17593): younger than --older-than]]></failure>
    </testcase>
  </testsuite>
</testsuites>
