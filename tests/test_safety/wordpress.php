<?php
// Stand-ins for what the manual's plugin uses of WordPress. The steps come as JSON on standard input.
[, $plugin] = $argv;
[$hooks, $posts, $cron, $reachable] = [[], [], [], true];

function add_action($hook, $callback, $priority = 10, $arguments = 1) {
    $GLOBALS['hooks'][$hook][] = fn(...$given) => $callback(...array_slice($given, 0, $arguments));
}
function add_filter(...$arguments) { add_action(...$arguments); }
function do_action($hook, ...$arguments) {
    foreach ($GLOBALS['hooks'][$hook] ?? [] as $callback) $callback(...$arguments);
}
function wp_schedule_single_event($time, $hook, $arguments = []) {
    $GLOBALS['cron'][] = serialize([$hook, $arguments]);
}

// A German site, whose editor has chosen English for the dashboard.
function get_locale() { return 'de_DE_formal'; }
function get_bloginfo($what) { return ['language' => 'en-US'][$what]; }

function home_url() { return 'https://blog.example'; }
function get_post($id) { return $GLOBALS['posts'][$id] ?? null; }
function get_permalink($post) { return home_url() . "/?p=$post->ID"; }
function get_the_post_thumbnail_url($post, $size) { return false; }
function get_post_time($format, $gmt, $post) { return gmdate($format, 1600000000); }
function wp_get_post_terms($id, $taxonomy, $options = []) {
    if ($taxonomy === 'post_translations') return count(pll_get_post_translations($id)) > 1 ? ['pll_1'] : [];
    return [['slug' => 'rock', 'name' => 'Rock &amp; roll']];
}
function taxonomy_exists($taxonomy) { return function_exists('pll_get_post_translations'); }
function get_the_author_meta($field, $id) { return ['display_name' => [1 => 'Ann &amp; Bo', 'cy@blog.example'][$id]][$field]; }
function strip_shortcodes($text) { return str_replace('[gallery]', '', $text); }
function wp_strip_all_tags($text, $remove_breaks) { return trim(preg_replace('~\s+~', ' ', strip_tags($text))); }
function wp_list_filter($rows, $match, $operator) {
    return array_filter($rows, fn($row) => !array_intersect_assoc($row, $match));
}
function wp_list_pluck($rows, $name) { return array_column($rows, $name); }
function wp_json_encode($value) { return json_encode($value); }

function wp_remote_post($url, $request) {
    if (!$GLOBALS['reachable']) return null;
    $curl = curl_init($url);
    curl_setopt_array($curl, [
        CURLOPT_POSTFIELDS => $request['body'],
        CURLOPT_HTTPHEADER => ["Authorization: {$request['headers']['Authorization']}"],
        CURLOPT_RETURNTRANSFER => true,
        CURLOPT_PROXY => '',
    ]);
    curl_exec($curl);
    return curl_getinfo($curl, CURLINFO_RESPONSE_CODE);
}
function wp_remote_retrieve_response_code($reply) { return $reply ?? ''; }

require $plugin;

foreach (json_decode(file_get_contents('php://stdin'), true) as $step) {
    $id = $step['id'] ?? null;
    switch ($step['do']) {
        case 'save':
            $posts[$id] = (object) ['ID' => $id, 'post_type' => 'post', 'post_status' => $step['status'],
                'post_password' => '', 'post_title' => $step['title'], 'post_content' => '<p>Text</p>',
                'post_excerpt' => $step['excerpt'] ?? '', 'post_author' => $step['author'] ?? 1];
            do_action('wp_after_insert_post', $id, $posts[$id], true, null);
            break;
        case 'delete':
            do_action('deleted_post', $id, $posts[$id]);  // WordPress forgets the post only afterwards
            unset($posts[$id]);
            break;
        case 'network':
            $reachable = $step['up'];
            break;
        case 'cron':
            [$due, $cron] = [array_map('unserialize', $cron), []];
            foreach ($due as [$hook, $arguments]) do_action($hook, ...$arguments);
    }
}
echo json_encode(['retries' => count($cron)]);
